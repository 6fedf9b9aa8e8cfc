"""A split counter for category paths such as `Garden > Tools > Rakes`."""

from agent.sdk import BaseSplitCounter


class Breadcrumbs(BaseSplitCounter):
    short_name = "breadcrumbs"
    long_name = "Breadcrumb trail"
    text_true = "is a trail of categories"
    separator = " > "
    examples = {"Garden > Tools": ["Garden", "Tools"]}
