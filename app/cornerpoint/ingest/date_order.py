"""The order of a date's parts. It stands alone, so that the command's help loads no reader."""

from enum import StrEnum


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"
