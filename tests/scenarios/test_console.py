"""The console's frame in Chromium: the login, the navigation and the widgets."""

import pytest

from logins import app_with_users, password_of


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users())


def test_the_console_asks_for_a_login_and_forgets_it(server, browser):
    browser.open(server).look("login")
    browser.press("root", "TAB", "wrong", "ENTER")
    browser.find(".problem", "The credentials were not accepted.")
    browser.fill(user="bob", password=password_of("bob"))
    browser.press("ENTER")
    browser.find(".problem", "bob may not")
    browser.log_in("root", password_of("root"))
    browser.find("td", "whoami")
    assert browser.script("return sessionStorage.length + localStorage.length + document.cookie.length") == 0
    browser.click("Log out")
    browser.find(".login")
    assert "whoami" not in browser.text("body")
    browser.go("?again").find(".login")
