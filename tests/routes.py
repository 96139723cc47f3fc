"""Every route of the app, so that a new one is covered without being listed."""

import re


def routes(app, *methods):
    """Each route with 1 for its keys and a built-in task for its names."""
    for rule in app.url_map.iter_rules():
        address = re.sub(r"<any\((\w+).*?>", r"\1", re.sub(r"<int.*?>", "1", rule.rule))
        for method in sorted(rule.methods & set(methods or ("GET", "POST", "PUT", "PATCH", "DELETE"))):
            yield rule.endpoint, method, re.sub("<.*?>", "relevance", address)
