"""What a visitor does on a page, and what they can read from it."""

MARKUP = "<img src=x onerror=alert(1)> **a** ${alert(2)} <b>bold</b>"


def box(page, label):
    return page.get_by_label(label).locator("visible=true")


def enter(page, label, text):
    box(page, label).fill(text)
    box(page, label).press("Enter")


def choose(page, label, option, column=0):
    page.get_by_label(label, exact=True).locator("visible=true").nth(column).click()
    page.get_by_role("option", name=option, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def traces(page, plot):
    """The data of a drawn plot, by the name of each trace."""
    page.locator(f".plot.{plot} .main-svg").first.wait_for()
    return {trace["name"]: trace for trace in page.locator(f".plot.{plot}").evaluate("plot => plot.data")}


def link(page):
    return page.get_by_role("link", name="Copy a link").get_attribute("href")
