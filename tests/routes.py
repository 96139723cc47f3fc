"""Every route of the app, so that a new one is covered without being listed."""

import re
from collections import Counter
from html import unescape
from urllib.parse import parse_qsl

LINK = re.compile(r'(?:href|hx-get|data-search)="(/[^"#]*)')  # with what a page fetches by itself


def routes(app, *methods):
    """Each route with 1 for its keys and a built-in task for its names."""
    for rule in app.url_map.iter_rules():
        address = re.sub(r"<any\((\w+).*?>", r"\1", re.sub(r"<int.*?>", "1", rule.rule))
        for method in sorted(rule.methods & set(methods or ("GET", "POST", "PUT", "PATCH", "DELETE"))):
            yield rule.endpoint, method, re.sub("<.*?>", "relevance", address)


def crawl(client, *starts):
    """Each page that links lead to, as its endpoint, address and response. It agrees to every look at labels.

    It follows two links of each shape, so that it reaches every page with real keys and stays quick.
    `starts` are further addresses, which are all opened.
    """
    adapter = client.application.url_map.bind("")
    waiting, seen, shapes = ["/overview", *starts], set(), Counter()
    while waiting:
        address = waiting.pop(0)
        path, _mark, query = address.partition("?")
        endpoint = adapter.match(path)[0]
        shape = endpoint, frozenset(name for name, _value in parse_qsl(query)), _kind(query)
        is_enough = shapes[shape] >= 2 and address not in starts
        if address in seen or is_enough or endpoint.startswith(("static", "access.")):
            continue
        seen.add(address)
        shapes[shape] += 1
        response = client.open_agreeing(address)
        yield adapter.match(response.request.path)[0], address, response
        if response.mimetype == "text/html":
            waiting += map(unescape, LINK.findall(response.text))


def _kind(query):
    return tuple(value for name, value in parse_qsl(query) if name == "queue")
