"""PAM as a library."""
