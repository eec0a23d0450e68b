"""Read an *account*: what a publication or a kept result says of how it came about."""

from datetime import datetime, timezone
from typing import Any

from sparkwalk.errors import InputError
from sparkwalk.evaluate.subject import compared_with_published
from sparkwalk.run.usage import refuse_unused
from sparkwalk.settings import SETTINGS, Changes, flattened, resolve
from sparkwalk.store.stage import Facts

Account = dict[str, Any]


def facts_of(account: Account, stage: str) -> Facts:
    """Of its first report; empty if the stage did not run."""
    return next((report["facts"] for report in account["reports"] if report["stage"] == stage), {})


def date_of(account: Account) -> str:
    return datetime.fromtimestamp(account["time"], timezone.utc).strftime("%Y-%m-%d %H:%M UTC")


def same_input(one: Account, other: Account, stage: str = "read") -> bool:
    return bool(facts_of(one, stage).get("content") == facts_of(other, stage).get("content"))


def same_settings(one: Account, other: Account) -> bool:
    """Of those that decide a cold model."""

    def differences(account: Account) -> Any:
        cold = account["settings"] | {"warm": other["settings"]["warm"]}
        return compared_with_published({"stages": []}, other | {"settings": cold}, {"train": None} | other)[
            "differences"
        ]

    return bool(differences(one) == differences(other))


def used_settings(account: Account) -> Changes:
    """Those that had a value, and that its command and its model had a use for."""
    values = {
        key: SETTINGS[key].parse(value)
        for key, value in flattened(account["settings"]).items()
        if key in SETTINGS and value is not None and not (value is False and SETTINGS[key].default is False)
    }
    settings = resolve({}, values)
    kind = account["kind"] if "train" not in account else None
    if kind == "comparison":
        kind = next(iter(account["results"].values()))["kind"]

    def is_used(key: str) -> bool:
        try:
            refuse_unused(f"evaluate {kind}" if kind else "publish", [key], [settings])
        except InputError:
            return False
        return True

    return {key: value for key, value in values.items() if is_used(key)}
