"""A page's forms, as a browser would send them."""

from html.parser import HTMLParser


class Forms(HTMLParser):
    """Collects each form that posts."""

    def __init__(self, html):
        super().__init__()
        self.forms, self.form, self.select, self.textarea = [], None, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type", "text") if tag == "input" else tag
        if tag == "form" and given.get("method") == "post":
            self.form = Form()
            self.forms.append(self.form)
        elif self.form is None or name == "csrfmiddlewaretoken" or kind in ("submit", "file"):
            return
        elif tag == "option" and ("selected" in given or self.select not in self.form):
            self.form[self.select] = given["value"]
        elif name and tag in ("input", "select", "textarea"):
            self.form.boxes[name] = kind
            self.select, self.textarea = name, name if tag == "textarea" else None
            if kind in ("checkbox", "radio"):
                if "checked" in given:
                    self.form.setdefault(name, []).append(given.get("value", "on"))
            elif tag != "select":
                self.form[name] = given.get("value", "")

    def handle_data(self, text):
        if self.textarea:
            self.form[self.textarea] = text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.textarea = None
        if tag == "form":
            self.form = None


class Form(dict):
    """The values by name. `boxes` has the kind of each control."""

    def __init__(self):
        self.boxes = {}


def form_in(response, seen="seen"):
    """Returns the values of the page's edit form."""
    [form] = [form for form in Forms(response.text).forms if seen in form]
    return form
