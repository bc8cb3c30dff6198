"""Works the designer as a person does: with the mouse's own presses, moves and releases, and with keys."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder

SETTLE = """
    const done = arguments[0];
    const look = () => (document.querySelector('.designer:not([aria-busy]) .panel') ? done() : setTimeout(look, 5));
    setTimeout(look);
"""
# The middle of an element, unless something else is there.
LOCATE = """
    const element = document.querySelector(arguments[0]);
    if (!element) return null;
    if (!element.closest('.surface')) element.scrollIntoView({block: 'nearest'});
    const {x, y, width, height} = element.getBoundingClientRect();
    const point = [Math.round(x + width / 2), Math.round(y + height / 2)];
    const frame = element.closest('.surface')?.getBoundingClientRect();
    return frame && (point[1] < frame.top + 4 || point[1] > frame.bottom - 4) ? 'hidden' : point;
"""


def node(path):
    return f'.node[data-path="{path}"]'


def title(path):
    return f"{node(path)} .title"


def port(path, side, name):
    return f'{node(path)} .port.{side}[data-port="{name}"] circle'


class Designer:
    def __init__(self, browser):
        self.browser, self.driver = browser, browser.driver

    def open(self, task):
        self.browser.go(f"designer/{task}")
        return self.settle()

    def settle(self):
        """Waits until the chart is that of the text."""
        self.driver.execute_async_script(SETTLE)
        return self

    def locate(self, selector):
        point = self.browser.script(LOCATE, selector)
        assert point, f"there is no {selector}; the page says:\n{self.browser.text()}\n{self.browser.errors()}"
        return point

    def mouse(self, *moves):
        """Each move is a point, or else "down" or "up"."""
        actions = ActionBuilder(self.driver, duration=0)
        pointer = actions.pointer_action
        for move in moves:
            if move in ("down", "up"):
                (pointer.pointer_down if move == "down" else pointer.pointer_up)()
            else:
                pointer.move_to_location(*move)
        actions.perform()

    def in_view(self, *selectors):
        points = [self.locate(selector) for selector in selectors]
        if "hidden" not in points:
            return points
        self.browser.click("Fit")
        return [self.locate(selector) for selector in selectors]

    def click(self, selector):
        self.mouse(*self.in_view(selector), "down", "up")
        return self.settle()

    def lift(self, selector):
        self.in_view(title("/inputs"), title("/result"))
        x, y = self.locate(selector)
        self.mouse((x, y), "down", (x + 10, y + 2), (x + 20, y + 4))

    def drop(self, place):
        self.mouse(self.locate(f'.slot[data-at="{place}"] > circle'), "up")
        return self.settle()

    def add(self, name, place):
        """Drags from the palette to where the step's path will be `place`."""
        self.lift(f'.palette [data-name="{name}"]')
        return self.drop(place)

    def move(self, path, place):
        self.lift(title(path))
        return self.drop(place)

    def wire(self, start, end):
        (x, y), target = self.in_view(start, end)
        self.mouse((x, y), "down", (x + 8, y + 3), (x + 16, y + 6), target, "up")
        return self.settle()

    def type(self, name, *keys):
        """Replaces what the panel's control of that name holds."""
        self.browser.find(f'.panel [name="{name}"]').send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)
        return self.settle()

    def press(self, *keys):
        self.browser.press(*keys)
        return self.settle()

    def control(self, key, shift=False):
        held = [Keys.CONTROL] + [Keys.SHIFT] * shift
        actions = ActionChains(self.driver)
        for modifier in held:
            actions.key_down(modifier)
        actions.send_keys(key)
        for modifier in held:
            actions.key_up(modifier)
        actions.perform()
        return self.settle()

    def push(self, label):
        self.browser.click(label)
        return self.settle()

    def deploy(self):
        self.browser.click("Deploy")
        self.browser.find(".heading .badge.good")
        return self.settle()

    @property
    def nodes(self):
        """What a screen reader says of each, by path."""
        return dict(self.browser.script(
            "return [...document.querySelectorAll('.node')].map((node) => [node.dataset.path, node.ariaLabel])"))

    @property
    def text(self):
        self.browser.click("Text", ".stage")
        text = self.browser.find(".text textarea").get_property("value")
        self.browser.click("Chart", ".stage")
        return text
