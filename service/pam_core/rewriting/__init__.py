"""What repairing, merging, rendering and signing share: reading PAM files and writing them anew."""
