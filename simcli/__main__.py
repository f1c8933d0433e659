import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working folder first on the path and `simcli` does not, so a module there would win over the
    # one beside a scene. Only a checkout that is not installed needs it, for the processes that simcli starts.
    here = os.getcwd()  # noqa: PTH109  # nothing is imported until the path is right
    if not sys.flags.safe_path and sys.path[:1] == [here]:
        del sys.path[0]
        if os.path.dirname(os.path.dirname(__file__)) == here and here not in sys.path:  # noqa: PTH120
            sys.path.append(here)

    from simcli.cli import main

    main()
