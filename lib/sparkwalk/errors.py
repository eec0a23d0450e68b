"""The failures that sparkwalk can explain. Each message names the cause and what to do next."""


class SparkwalkError(Exception):
    """A run could not finish."""

    exit_status = 1


class InputError(SparkwalkError):
    """The input or the settings are at fault."""

    exit_status = 2
