from sparkwalk.cli import main

main()
