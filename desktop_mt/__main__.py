from desktop_mt.app import main

raise SystemExit(main())
