from changke.cli import main

main()
