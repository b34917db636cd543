"""All the page's tests. PAGE_BROWSER=firefox-esr runs them in Firefox instead."""

import os

from pages import main
from pages_diff import Diff
from pages_energy import Energy
from pages_place import Place
from pages_ranks import Ranks
from pages_scopes import Scopes
from pages_stacks import Stacks
from pages_tables import Tables

if __name__ == "__main__":
    main([Diff, Energy, Place, Ranks, Scopes, Stacks, Tables],
         os.environ.get("PAGE_BROWSER", "chromium-headless-shell"))
