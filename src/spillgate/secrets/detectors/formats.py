"""Tokens that are recognisable on their own. Adding a format is one row."""

from collections.abc import Iterator
from typing import NamedTuple

from spillgate.secrets.detectors.base import Detector, Span, compiled, line_before, text_of
from spillgate.secrets.randomness import looks_random

ALNUM = "[A-Za-z0-9]"
URL64 = "[A-Za-z0-9_-]"
DOTTED = "[A-Za-z0-9_.-]"
BASE64 = "[A-Za-z0-9+/=]"
PATH = "[A-Za-z0-9_/@-]"
HEX = "[0-9a-f]"
_MASKED_OR_FROM_A_MANUAL = "[xX]{8}|A[KS]IA[A-Z0-9]{9}EXAMPLE"
_DISCORD_ID_AND_TIME = rf"\b[MNO]{URL64}{{23,25}}\.{URL64}{{6}}\."


class Format(NamedTuple):
    """A prefix, then at least `length` characters of `alphabet`. Vendors lengthen tokens, so no maximum.

    A prefix that words or encoded data could hold by chance starts with `\\b`. Where `upstream` names
    a detector of detect-secrets, that one has the last word.
    """

    rule: str
    prefix: str
    alphabet: str
    length: int
    upstream: str | None = None

    def confirm(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        body = compiled(self.alphabet + "{0,64}").match(data, end)
        assert body
        # Some formats have their random part before the marker.
        sample = text_of(data, end - self.length if self.length >= 14 else start, body.end())
        if not looks_random(sample, wordiness=0.7):
            return
        if compiled(_MASKED_OR_FROM_A_MANUAL).search(data, start, body.end()):
            return
        if self.prefix.startswith(r"\b") and is_inside_blob(data, start):
            return
        if self.upstream:
            from spillgate.secrets.detect_secrets_plugins import recognises

            if not recognises(self.upstream, text_of(data, start, body.end())):
                return
        rest = compiled(rf"(?:{self.alphabet}*{self.alphabet}(?<!\.))?").match(data, end)
        assert rest
        yield start, rest.end()


FORMATS = (
    # AI vendors
    Format("anthropic-key", r"sk-ant-[a-z]{3,6}[0-9]{2}-", URL64, 24),
    Format("openai-key", r"sk-(?:proj|svcacct|admin)-", URL64, 24),
    Format("openrouter-key", r"sk-or-v1-", HEX, 32),
    Format("langfuse-key", r"sk-lf-", "[0-9a-f-]", 32),
    Format("minimax-key", r"\bsk-api-", URL64, 40),
    Format("sk-key", r"\bsk[_-]", ALNUM, 20),
    Format("google-api-key", r"\bAIza", URL64, 30),
    Format("google-api-key", r"\bAQ\.", URL64, 45),
    Format("azure-key", ALNUM + "{52}JQQJ9", ALNUM, 24),
    Format("bedrock-key", r"\bABSK", BASE64, 100),
    Format("bedrock-key", r"bedrock-api-key-", BASE64, 60),
    Format("huggingface-token", r"\b(?:hf|api_org)_", ALNUM, 30),
    Format("groq-key", r"gsk_", ALNUM, 44),
    Format("xai-key", r"xai-", ALNUM, 60),
    Format("perplexity-key", r"pplx-", ALNUM, 40),
    Format("replicate-token", r"\br8_", ALNUM, 32),
    Format("fireworks-key", r"\bfw_", ALNUM, 20),
    Format("cerebras-key", r"\bcsk-", ALNUM, 40),
    Format("nvidia-key", r"nvapi-", URL64, 50),
    Format("together-key", r"tgp_v1_", URL64, 36),
    Format("voyage-key", r"\b(?:pa|al)-", URL64, 42),
    Format("langsmith-key", r"lsv2_(?:pt|sk)_", "[0-9a-f_]", 32),
    Format("pinecone-key", r"pcsk_", URL64, 50),
    Format("tavily-key", r"tvly-(?:dev-|prod-)?", ALNUM, 28),
    Format("wandb-key", r"wandb_v1_", URL64, 60),
    Format("cursor-key", r"\bkey_", HEX, 60),
    Format("vercel-token", r"\bvc[kpiar]_", URL64, 48),
    # Code hosts and registries
    Format("github-token", r"ghs_[0-9]{1,12}_", DOTTED, 36),
    Format("github-token", r"gh[pousr]_", ALNUM, 30),
    Format("github-token", r"github_pat_", URL64, 50),
    Format("gitlab-token", r"gl(?:pat|dt|rt|ft|soat|cbt|ptt|agent|oas|imt|ffct)-", DOTTED, 19),
    Format("npm-token", r"npm_", ALNUM, 32),
    Format("pypi-token", r"pypi-AgE", URL64, 60),
    Format("docker-token", r"dckr_[po]at_", URL64, 24),
    Format("crates-token", r"\bcio", ALNUM, 32),
    Format("rubygems-key", r"rubygems_", HEX, 40),
    Format("nuget-key", r"\boy2", "[a-z0-9]", 43),
    Format("artifactory-token", r"\b(?:AKCp|cmVmdGtu)", ALNUM, 50),
    # Clouds and infrastructure
    Format("aws-key-id", r"\b(?:AKIA|ASIA)", "[A-Z0-9]", 16),
    Format("aws-session-token", r"IQoJb3JpZ2lu|FwoGZXIvYXdz", BASE64, 60),
    Format("google-oauth", r"GOCSPX-", URL64, 24),
    Format("google-oauth", r"ya29\.", DOTTED, 30),
    Format("google-oauth", r"\b1//0", URL64, 40),
    Format("azure-secret", r"[A-Za-z0-9_~.-]{3}[0-9]Q~", "[A-Za-z0-9_~.-]", 31),
    Format("azure-devops-token", r"\b" + ALNUM + "{75,76}AZDO", ALNUM, 4),
    Format("alibaba-key-id", r"\bLTAI", ALNUM, 16),
    Format("cloudflare-token", r"\bcf(?:ut|at|k)_", ALNUM, 40),
    Format("digitalocean-token", r"do[opr]_v1_", HEX, 56),
    Format("vault-token", r"\bhv[sbr]\.", URL64, 24),
    Format("terraform-token", ALNUM + r"{14}\.atlasv1\.", URL64, 50),
    Format("doppler-token", r"dp\.(?:pt|st|ct|sa|said|scim|audit)\.(?:[a-z0-9_-]{2,35}\.)?", ALNUM, 38),
    Format("1password-token", r"ops_eyJ", "[A-Za-z0-9+/=_-]", 60),
    Format("supabase-key", r"\bsbp_|sb_secret_", URL64, 28),
    Format("neon-key", r"\bnapi_", ALNUM, 56),
    Format("databricks-token", r"\bdapi", HEX, 32),
    Format("tailscale-key", r"tskey-[a-z]{3,8}-", URL64, 20),
    Format("fly-token", r"\bfm[12]_", "[A-Za-z0-9+/=_-]", 80),
    Format("fly-token", r"\bfo1_", URL64, 40),
    Format("heroku-key", r"HRKU-", URL64, 32),
    Format("planetscale-token", r"pscale_[a-z]{2,5}_", DOTTED, 30),
    Format("age-identity", r"AGE-SECRET-KEY-1", "[A-Z0-9]", 50),
    # Services
    Format("slack-token", r"(?:xox[abeoprs]|xapp)-(?:[0-9]{1,14}-){1,3}", "[A-Za-z0-9-]", 16),
    Format("slack-token", r"xox[cde]-", "[A-Za-z0-9+/=%-]", 40),
    Format("webhook-url", r"hooks\.slack\.com/(?:services|workflows|triggers)/", PATH, 36),
    Format("webhook-url", r"discord(?:app)?\.com/api/webhooks/[0-9]{15,20}/", URL64, 40),
    Format("webhook-url", r"(?:\.office\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch)/", PATH, 14),
    Format("stripe-key", r"[sr]k_(?:live|test)_", ALNUM, 20),
    Format("stripe-key", r"whsec_", BASE64, 28),
    Format("sendgrid-key", r"SG\." + URL64 + r"{22}\.", URL64, 40),
    Format("sentry-token", r"sntry[su]_", "[A-Za-z0-9+/=_]", 56),
    Format("grafana-token", r"glsa_|\bglc_", "[A-Za-z0-9+/=_]", 32),
    Format("atlassian-token", r"AT[AC]TT3", "[A-Za-z0-9_=-]", 100),
    Format("linear-key", r"lin_api_", ALNUM, 36),
    Format("notion-token", r"\bntn_", ALNUM, 40),
    Format("shopify-token", r"shp(?:at|ca|pa|ss)_", HEX, 30),
    Format("postman-key", r"PMAK-", "[0-9a-f-]", 50),
    Format("newrelic-key", r"NRAK-", "[A-Z0-9]", 24),
    Format("mailgun-key", r"\bkey-", HEX, 32),
    Format("figma-token", r"figd_", URL64, 36),
    Format("pulumi-token", r"\bpul-", HEX, 40),
    Format("buildkite-token", r"bk(?:ua|a[ajrt])_", ALNUM, 36),
    Format("render-key", r"\brnd_", ALNUM, 26),
    Format("resend-key", r"\bre_" + ALNUM + "{8}_", ALNUM, 22),
    Format("square-token", r"sq0atp-", URL64, 22),
    Format("brevo-key", r"x(?:key|smtp)sib-", URL64, 60),
    Format("dynatrace-token", r"dt0[cs][0-9]{2}\.", DOTTED, 70),
    Format("airtable-token", r"\bpat" + ALNUM + r"{14}\.", HEX, 60),
    Format("mapbox-token", r"\bsk\.eyJ", DOTTED, 50),
    Format("meta-token", r"\bEAA", ALNUM, 100),
    Format("rpc-url", r"(?:alchemy(?:api)?\.(?:com|io)|infura\.io)/v[23]/", URL64, 20),
    Format("twilio-key", r"\bSK", HEX, 32, "TwilioKeyDetector"),
    Format("telegram-token", r"[0-9]{8,10}:", URL64, 35, "TelegramBotTokenDetector"),
    Format("discord-token", _DISCORD_ID_AND_TIME, URL64, 27, "DiscordBotTokenDetector"),
    Format("mailchimp-key", r"\b" + HEX + "{32}-us", "[0-9]", 1, "MailchimpDetector"),
    Format("square-secret", r"sq0csp-", URL64, 43, "SquareOAuthDetector"),
    # Private keys in base64 without their fences: PKCS #1, PKCS #8, SEC 1 and OpenSSH.
    Format("private-key", r"\bMII[A-Za-z0-9+/]{3}IBA(?:AK[BC]|DANBgkqhkiG9w0BAQEFAAS)", BASE64, 24),
    Format("private-key", r"MC4CAQAwBQYDK2V[uw]BCIEI|\bMHcCAQEEI|MIGHAgEAMBMGByqGSM49", BASE64, 32),
    Format("private-key", r"b3BlbnNzaC1rZXktdjE", BASE64, 200),  # pragma: allowlist secret
)  # fmt: skip


def is_inside_blob(data: bytes, position: int) -> bool:
    """Digests and long encoded data hold any short prefix sooner or later."""
    before = line_before(data, position, 48)
    if before.endswith((b"sha256=", b"sha256-", b"sha384-", b"sha512-")):
        return True
    return compiled("[A-Za-z0-9+/_-]{48}").match(before) is not None and all(
        not (half.islower() or half.isupper()) and looks_random(half.decode(), wordiness=0.4)
        for half in (before[:24], before[24:])
    )


DETECTORS = [
    Detector(row.rule, f"(?:{row.prefix}){row.alphabet}{{{row.length}}}", row.confirm) for row in FORMATS
]
