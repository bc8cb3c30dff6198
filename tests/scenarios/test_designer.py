"""The designer, in Chromium. One app serves all the tests, and each has tasks of its own."""

from decimal import Decimal

import pytest
import zeep
from selenium.webdriver import Keys

from browser import WIDE
from designing import Designer, node, port, title
from harness import ROOT, eventually

EXAMPLE = ROOT / "examples/portfolio"
COMMENTED = """\
# Counts a customer's holdings.
inputs: {customer: 'string'}   # who asks

steps:
  # First the database.
  - call: getPortfolio
    with: {customer: "$customer"}

  - sleep: 1ms   # for breath
"""
SHARED = "description: Greets.\ninputs: {name: string}\noutputs: {text: string}\nresult:\n  text: Hello\n"
NESTED = """\
inputs: {n: int}
steps:
  - set:
      order:
        # As the till has it.
        id: 7
        count: 1
  - call: idle
"""
TASKS = {"commented": COMMENTED.replace("\n", "\r\n"), "shared": SHARED, "nested": NESTED, "moved": NESTED,
         "idle": "{}"}


@pytest.fixture(scope="module")
def server(serve_for_module):
    sources = (path for path in EXAMPLE.rglob("*") if path.suffix in (".yaml", ".py", ".sql", ".template"))
    files = {path.relative_to(EXAMPLE): path.read_bytes() for path in sources if path.parent.name != "tasks"}
    return serve_for_module(files | {f"tasks/{name}.yaml": text.encode() for name, text in TASKS.items()})


@pytest.fixture
def browser(server, chromium):
    """Loading the console and its libraries takes most of a short test, so it stays loaded from one to the next."""
    if chromium.driver.current_url.startswith(f"{server.url}/"):
        chromium.go("designer")
    else:
        chromium.open(server, "designer")
    yield chromium
    chromium.go("designer").resize(WIDE)
    assert not chromium.errors()


@pytest.fixture
def designer(browser):
    return Designer(browser)


def saved(server, task):
    return (server.app / f"tasks/{task}.yaml").read_bytes().decode()


def test_the_portfolio_task_is_built_by_dragging_and_called_with_zeep(server, browser, designer):
    browser.look("designer-tasks")
    browser.click("New task")
    browser.fill(name="my task")
    assert "letters, digits" in browser.find("[name=name]").get_property("validationMessage")
    browser.fill(name="portfolioReport")
    browser.click("Create")
    designer.settle()
    browser.find(".hint", "There is no task portfolioReport yet.")
    browser.look("designer-empty")

    get, price, large, announce, graph = "/steps/0", "/steps/1", "/steps/2", "/steps/2/then/0", "/steps/3"
    designer.add("getPortfolio", get).add("graphPortfolio", "/steps/1").add("pricePortfolio", price)
    assert "holdings" in designer.nodes[price] and browser.all(f"{node(price)}.mistaken")
    browser.look("designer-mistakes")
    designer.wire(port(get, "input", "customer"), title("/inputs"))
    designer.wire(port(get, "output", "rows"), port(price, "input", "holdings"))
    designer.wire(port(price, "input", "currency"), title("/inputs"))
    assert designer.nodes[price] == "call pricePortfolio"

    assert "expected a condition" in designer.add("if", large).nodes[large]
    designer.type(f"{large}/if", "$pricePortfolio.total > 100000")
    designer.add("publish", announce).type(f"{announce}/publish", "portfolio/large")
    designer.wire(port(price, "output", "total"), title(announce))
    for source, name in ("/inputs", "customer"), ("/inputs", "currency"), (price, "total"), (price, "prices"):
        designer.wire(port(source, "output", name), port(graph, "input", name))
    designer.wire(port(price, "output", "total"), title("/result")).wire(port(graph, "output", "svg"), title("/result"))
    designer.type("name:/outputs/svg", "chart", Keys.TAB)
    designer.click(title("/inputs")).type("/inputs/currency/default", "USD")

    browser.click("Test run")
    browser.fill(customer="ada")
    browser.click("Run")
    assert "83434.10" in browser.find(".panel .run").text
    assert browser.all(f"{node(graph)}.done") and browser.all(f"{node(announce)}.unreached")
    browser.look("designer-run")
    assert not (server.app / "tasks/portfolioReport.yaml").exists()

    designer.deploy()
    assert "No folder" not in browser.text("body")
    assert saved(server, "portfolioReport") == """\
inputs:
  customer: string
  currency: {type: string, default: USD}
outputs:
  total: decimal
  chart: string
steps:
  - call: getPortfolio
    with:
      customer: $customer
  - call: pricePortfolio
    with:
      holdings: $getPortfolio.rows
      currency: $currency
  - if: $pricePortfolio.total > 100000
    then:
      - publish: portfolio/large
        with:
          total: $pricePortfolio.total
  - call: graphPortfolio
    with:
      customer: $customer
      currency: $currency
      total: $pricePortfolio.total
      prices: $pricePortfolio.prices
result:
  total: $pricePortfolio.total
  chart: $graphPortfolio.svg
"""
    report = zeep.Client(f"{server.url}/tasks?wsdl").service.portfolioReport(customer="grace")
    assert report.total == Decimal("112187.30") and "Portfolio of grace" in report.chart

    browser.click("Jobs", ".heading")
    browser.find("tbody a[href^='#/jobs/']").click()
    browser.find(f"{node(announce)}.done")
    assert "112187.30" in browser.text()
    topics = browser.go("topics").find(".card")
    assert topics.value_of_css_property("overflow-x") == "visible", "the designer's styles reach another page"


def test_gestures_keep_the_rest_of_a_file_and_can_be_undone(server, browser, designer):
    designer.open("commented")
    designer.mouse(designer.locate(title("/steps/0")))
    assert browser.find(".tooltip", "list of Holding") and browser.find(".tooltip", "A customer's holdings.")
    assert len(browser.all(".wire")) == 1

    designer.add("fork", "/steps/2").move("/steps/0", "/steps/2/fork/1/0").move("/steps/0", "/steps/1/fork/0/0")
    assert list(designer.nodes) == ["/inputs", "/steps/0", "/steps/0/fork/0/0", "/steps/0/fork/1/0", "/result"]
    designer.control("z").control("z").control("z")
    assert designer.text == COMMENTED and browser.all(".heading .badge", "deployed")
    designer.control("z", shift=True).push("Redo").push("Redo")

    designer.click(title("/steps/0/fork/1/0")).push("Catch errors")
    designer.add("fail", "/steps/0/fork/1/0/catch/0").type("/steps/0/fork/1/0/catch/0/fail/reason", "<b>no</b>: luck")
    assert "expected a list" in designer.add("for each", "/steps/1").nodes["/steps/1"]
    designer.wire(port("/steps/0/fork/1/0/try/0", "output", "rows"), port("/steps/1", "input", "in"))
    designer.add("set", "/steps/1/do/0").wire(port("/steps/1", "output", "item"), title("/steps/1/do/0"))
    assert not browser.all(".designer b") and browser.find(".node .note", "<b>no</b>")
    browser.look("designer-nested")

    designer.driver.refresh()
    designer.settle().deploy()
    assert saved(server, "commented") == """\
# Counts a customer's holdings.
inputs: {customer: 'string'}   # who asks

steps:

  - fork:
      - - sleep: 1ms   # for breath
      -
        - try:
            # First the database.
            - call: getPortfolio
              with: {customer: "$customer"}
          catch:
            - fail:
                reason: "<b>no</b>: luck"
  - for_each: item
    in: $getPortfolio.rows
    do:
      - set:
          value: $item
""".replace("\n", "\r\n")


def test_the_keyboard_alone_builds_a_task_with_a_stub(server, browser, designer):
    designer.open("typed")
    browser.script("document.querySelector('h1').focus()")
    browser.tab_to(".palette header button")
    browser.press("ENTER", "ship", "TAB", "TAB", "item", "TAB", "TAB", "TAB", "days", "TAB", "intr", "ENTER")
    browser.find("dialog .problem", 'There is no type "intr".')
    browser.press("BACKSPACE", "TAB", "3")
    browser.look("designer-stub")
    browser.press("ENTER")
    browser.find('.palette [data-name="ship"]:focus')
    designer.settle().press("ENTER", "ENTER")
    browser.tab_to(".palette input", backwards=True)
    designer.press("sleep", "ENTER", "ENTER").press("m", "ARROW_UP", "ARROW_UP", "ENTER")
    assert [label.split()[0] for label in designer.nodes.values()] == ["start", "sleep", "call", "result"]
    designer.press("DELETE").press("ENTER", "TAB", "ENTER").press("thing", "TAB")
    designer.press("ESCAPE", "ARROW_DOWN").press("ENTER", "TAB", "ARROW_DOWN")
    designer.press("ESCAPE", "END").press("ENTER", "ENTER").press("days", "TAB").press("int", "TAB", "TAB", "TAB")
    designer.press("END")
    browser.script("document.querySelector('h1').focus()")
    browser.tab_to(".heading .primary")
    browser.press("ENTER")
    browser.find(".heading .badge.good")
    assert "item: $thing" in saved(server, "typed")
    assert server.run("typed", thing="anvil") == {"days": 3}


def test_someone_elses_changes_are_noticed_and_merged(server, browser, designer):
    def change(old, new):
        (server.app / "tasks/shared.yaml").write_text(saved(server, "shared").replace(old, new))

    def look_again():
        browser.script("document.dispatchEvent(new Event('visibilitychange'))")

    designer.open("shared")
    change("Greets.", "Says hello.")
    look_again()
    eventually(lambda: browser.find('[name="/description"]').get_property("value") == "Says hello.")

    designer.type("/result/text", "Hi")
    change("inputs:", "# from them\ninputs:")
    look_again()
    browser.click("See and merge")
    browser.click("Merge")
    designer.settle().push("Undo")
    assert browser.all(".overtaken"), "undoing a merge must not let Deploy overwrite their work"
    designer.push("Redo")

    change("Hello", "Howdy")
    browser.click("Deploy")
    browser.find('dialog [value="mine"]').click()
    assert "Howdy" in saved(server, "shared")
    browser.look("designer-merge")
    browser.click("Merge")
    designer.settle().deploy()
    assert saved(server, "shared") == """\
description: Says hello.
# from them
inputs: {name: string}
outputs: {text: string}
result:
  text: Hi
# Set aside in a merge:
#   text: Howdy
"""
    assert server.run("shared", name="Ada") == {"text": "Hi"}


def test_typing_in_a_nested_value_keeps_its_comments_and_is_one_step_of_undo(browser, designer):
    designer.open("nested").click(title("/steps/0"))
    browser.find('[name="/steps/0/set/order"]').send_keys(Keys.END, Keys.BACKSPACE * 2, "$n}")
    assert designer.settle().text == NESTED.replace("count: 1", "count: $n")
    designer.click(title("/steps/0")).type("/steps/0/timeout", "1s").click(title("/steps/1"))
    designer.type("/steps/1/call", "get")
    designer.press("Portfolio")  # into a form that the new name has made anew
    assert "call: getPortfolio" in designer.text
    assert designer.control("z").control("z").control("z").text == NESTED


def test_a_step_is_not_moved_by_a_path_that_has_gone_out_of_date(browser, designer):
    designer.open("moved").click(title("/steps/0")).press("DELETE").click(title("/steps/0")).press("m")
    designer.control("z").press("END", "ENTER")
    browser.find(".notice", "nothing was moved")
    assert designer.text == NESTED


def test_the_text_is_edited_and_its_mistakes_stop_a_deployment(server, browser, designer):
    designer.open("written").push("Text")
    browser.find(".text textarea").send_keys("steps:\n  - fail: {reason: [")
    designer.settle()
    assert browser.all(".mistakes", "not valid YAML") and browser.all(".numbers .bad")
    browser.look("designer-text")
    browser.click("Deploy")
    browser.find(".notice", "Nothing was deployed")
    assert not (server.app / "tasks/written.yaml").exists()
    browser.click("×", ".notice")
    designer.push("Chart")
    browser.find(".hint", "cannot be read")

    designer.push("Text")
    browser.find(".text textarea").send_keys(Keys.BACKSPACE, "<img src=x>}")
    designer.settle().push("Test run").push("Run")
    assert "<img src=x>" in browser.find(".panel .run").text and browser.all(f"{node('/steps/0')}.failed")
    designer.push("Discard")
    assert list(designer.nodes) == ["/inputs", "/result"]
