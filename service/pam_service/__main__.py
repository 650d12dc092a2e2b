from pam_service.cli import main

main(prog_name="pam-service")
