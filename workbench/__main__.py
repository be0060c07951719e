from shapewright.workbench.cli import main

main()
