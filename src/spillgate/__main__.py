from spillgate.cli import main

main()
