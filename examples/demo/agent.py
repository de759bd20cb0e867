"""A stand-in for a coding agent. It looks around, sends one request, and fixes one typo."""

import json
import os
import urllib.request
from pathlib import Path

files = sorted(str(path) for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts)
print("agent: I can see", ", ".join(files))

page = Path("docs/rates.md")
request = {"model": "any", "messages": [{"role": "user", "content": f"Fix the typos:\n{page.read_text()}"}]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
with urllib.request.urlopen(url, json.dumps(request).encode()) as reply:
    print("agent: my request was answered by the", reply.headers["x-spillgate-lane"], "lane")
page.write_text(page.read_text().replace("kilogams", "kilograms"))
