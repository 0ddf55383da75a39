"""The Chromium that the viewer's tests drive."""

import os
import shutil

CHROMIUM = os.environ.get("CROWDFORGE_CHROMIUM") or shutil.which("chromium")
