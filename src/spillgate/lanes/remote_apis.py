"""Where the remote serves each API, and the one header in which it takes the key."""

from urllib.parse import urlsplit

from spillgate.policy.hosts import host_of
from spillgate.policy.model import Remote
from spillgate.providers import APIS, Api, provider_at

ANTHROPIC_VERSION = {"anthropic-version": "2023-06-01"}


class RemoteApis:
    """By the policy, else by what is known of the host, else by each API's usual behaviour."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self.provider = provider_at(host_of(remote.url) or "")
        self._bases = self.provider.apis if self.provider else {}
        self.are_known = bool(remote.apis or self._bases)

    def spoken(self, model: str | None) -> tuple[Api, ...]:
        """The first is the one to translate into."""
        if self._remote.apis:
            return self._remote.apis
        if model and self.provider and self.provider.apis_follow_model:
            return tuple(api for api in self._bases if (api == "messages") == ("claude" in model.lower()))
        return tuple(self._bases) or APIS

    def base_url(self, api: Api) -> str:
        """An unusual path in `remote.url`, such as an Azure deployment's, stands for the APIs it serves."""
        url = self._remote.url.rstrip("/")
        if api not in self._bases:
            return url
        parts = urlsplit(url)
        is_usual = any(f"{base.path}/".startswith(f"{parts.path}/") for base in self._bases.values())
        is_for_another_api = (api == "messages") != ("anthropic" in parts.path)
        has_own_path = is_for_another_api and len(set(self._bases.values())) > 1
        return parts._replace(path=self._bases[api].path).geturl() if is_usual or has_own_path else url

    def key_header(self, api: Api, key: str) -> dict[str, str]:
        usual = "x-api-key" if api == "messages" else "authorization"
        name = self._bases[api].key_header if api in self._bases else usual
        # Azure takes a Microsoft Entra token, which is a JWT, only as a bearer (the openai SDK's azure.py).
        return bearer(key) if name == "authorization" or key.startswith("eyJ") else {name: key}


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"}
