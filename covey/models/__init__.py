"""Fetching and running pretrained networks."""

import os

# Both libraries report usage to their makers unless they are told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
