from underprint.cli import main

raise SystemExit(main())
