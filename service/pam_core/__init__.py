"""PAM as a library, with no HTTP, Redis or RQ. `pam_core.api` is the way in."""
