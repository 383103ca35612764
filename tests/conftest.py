"""What every Python test needs before it imports the hub's client."""

import os

LONGEST_WAIT_SECONDS = 24 * 60 * 60

# The client hands this wait to epoll, which overflows past 24 days. Mirrors set more to mean "no limit".
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > LONGEST_WAIT_SECONDS:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(LONGEST_WAIT_SECONDS)
