from brierboard.cli import main

main()
