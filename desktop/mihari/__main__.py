from mihari.cli import main

main()
