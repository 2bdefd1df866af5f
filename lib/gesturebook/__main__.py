from gesturebook.cli import main

main()
