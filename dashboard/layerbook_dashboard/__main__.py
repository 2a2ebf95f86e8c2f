from layerbook_dashboard.cli import main

raise SystemExit(main())
