"""The DJI app id and key. They are read only here, and no message quotes them."""

import os
import re
from dataclasses import dataclass, field

from gatepilot_bridge.profile import M100Settings
from gatepilot_core.errors import GatepilotError


@dataclass(frozen=True)
class Credentials:
    app_id: int
    key: bytes | None = field(default=None, repr=False)  # only for an encrypted link


def read_credentials(settings: M100Settings) -> Credentials:
    """From the environment, or from lines such as `app_id : 1234`, as in the UserConfig.txt of DJI's samples."""
    given = {name: os.environ.get(f"DJI_{name.upper()}", "").strip() for name in ("app_id", "app_key")}
    if settings.key_file is not None:
        try:
            text = settings.key_file.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise GatepilotError(f"cannot read m100.key_file: {error.strerror}") from None
        given = dict(re.findall(r"""^\s*(app_id|app_key)[ \t]*[:=][ \t]*["']?(\w+)""", text, re.MULTILINE))

    def read(name: str, pattern: str, form: str) -> str:
        if not re.fullmatch(pattern, given.get(name, ""), re.ASCII):
            where = f"{name} in m100.key_file" if settings.key_file else f"DJI_{name.upper()} in the environment"
            raise GatepilotError(f"the M100 needs {where}: {form}, from your DJI developer account")
        return given[name]

    app_id = int(read("app_id", r"\d{1,9}", "a number"))
    key = bytes.fromhex(read("app_key", r"[0-9a-fA-F]{64}", "64 hexadecimal digits")) if settings.encrypt else None
    return Credentials(app_id, key)
