"""The functions of expressions. Each is declared once; its check, its page in the manual and its tests follow."""

from agent.pipeline.expressions.functions import faxe, lists, networks, numbers, text, times, values
from agent.pipeline.expressions.functions.declaration import Function

TOPICS = {
    "Any value": values,
    "Text": text,
    "Numbers": numbers,
    "Lists": lists,
    "Times": times,
    "Networks and hashes": networks,
    "For FAXE's lambdas": faxe,
}
FUNCTIONS = {
    each.name: each
    for module in TOPICS.values()
    for each in vars(module).values()
    if isinstance(each, Function)
}
