"""The page's tests in Firefox. Playwright cannot drive the stock build, so Selenium stands in for it."""

import base64
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.outputs.page.test_any_browser import *  # noqa: F403


class Tab:
    """The few methods of Playwright's page that those tests use."""

    def __init__(self, driver):
        self.driver = driver

    def set_viewport_size(self, size):
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def goto(self, address):
        self.driver.get(address)
        # Selenium may return while the page is still loading.
        self.wait_for_function(f"() => document.URL === {address!r} && document.readyState === 'complete'")

    def go_back(self):
        self.driver.back()

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait_for_function(self, function):
        WebDriverWait(self.driver, 30, 0.05).until(lambda _: self.evaluate(f"Boolean(({function})())"))

    def pdf(self):
        return base64.b64decode(self.driver.print_page())


@pytest.fixture(scope="module")
def tab():
    firefox, geckodriver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    assert firefox and geckodriver, "these tests need firefox-esr and geckodriver on PATH"
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = firefox, True
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield Tab(driver)
