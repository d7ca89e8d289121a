"""Libraries that encode it."""

import base64
import json
import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print(json.dumps({"blob": base64.b64encode(key.encode()).decode()}))  # stops here
