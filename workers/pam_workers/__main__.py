from pam_workers.main import main

main(prog_name="pam-worker")
