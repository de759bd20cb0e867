"""llm-rosetta's converters, set up for a router."""

import logging
import threading
import warnings
from typing import Any

from llm_rosetta import get_converter_for_provider

from spillgate.providers import Api

CONVERTERS: dict[Api, Any] = {
    "chat": get_converter_for_provider("openai_chat"),
    "responses": get_converter_for_provider("openai_responses"),
    "messages": get_converter_for_provider("anthropic"),
}
CACHES_LOCK = threading.Lock()
"""Converting a request goes through caches of tools, which are not thread-safe."""

for _converter in CONVERTERS.values():
    # Checking its own output takes most of a conversion's time.
    _converter.validate_output = False
# Its warnings and its log quote requests.
warnings.filterwarnings("ignore", module=r"llm_rosetta\.")
logging.getLogger("llm_rosetta").setLevel(logging.CRITICAL + 1)
