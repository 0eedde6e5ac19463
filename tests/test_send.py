"""`reportgen send` against a real SMTP server on loopback."""

import os
import socket
import ssl
from contextlib import ExitStack
from email import message_from_bytes
from email.policy import default

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import reportgen
from reportgen.core.errors import InputError
from reportgen.send import send
from tests.sharing import command, email_of, predictions

PASSWORD = "correct-horse-battery"
pytestmark = pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")


class Mailbox:
    def __init__(self):
        self.received, self.logins = [], []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        if address.startswith("echo"):
            return f"550 Not with the password {PASSWORD}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append(envelope)
        self.greeting = session.host_name
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.password.decode())
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False)


@pytest.fixture(scope="module")
def message(tmp_path_factory):
    path = tmp_path_factory.mktemp("email") / "report.eml"
    reportgen.build({"val": predictions(rows=200)}, title="Modèle\r\nBcc: spy@example.com").save(path)
    return path


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a server, and points the environment at it and at nothing else."""
    for name in [name for name in os.environ if name.startswith("REPORTGEN_SMTP_")]:
        monkeypatch.delenv(name)

    def start(offers="starttls", trusted=True, name="127.0.0.1", kind=Mailbox, utf8=True, **variables):
        authority, context, mailbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), kind()
        authority.issue_cert(name).configure_cert(context)
        (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        tls = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, "none": {}}[offers]
        server = Controller(
            mailbox,
            "127.0.0.1",
            port,
            authenticator=mailbox.authenticate,
            auth_require_tls=False,
            enable_SMTPUTF8=utf8,
            **tls,
        )
        server.start()
        servers.callback(server.stop)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        for key, value in ({"HOST": "127.0.0.1", "PORT": port, "FROM": "ml@example.com"} | variables).items():
            monkeypatch.setenv(f"REPORTGEN_SMTP_{key}", str(value))
        return mailbox

    with ExitStack() as servers:
        yield start


def test_the_command_delivers_the_whole_message(serve, message):
    mailbox = serve(USER="ml", PASSWORD=PASSWORD)
    done = command(
        "send", message, "--to", "a@example.com", "Bé <b@example.com>", "--to", "c@example.com,d@example.com"
    )
    assert done.returncode == 0, done.stderr
    (envelope,) = mailbox.received
    assert sorted(envelope.rcpt_tos) == [f"{name}@example.com" for name in "abcd"]
    assert (envelope.mail_from, mailbox.logins, mailbox.greeting) == ("ml@example.com", [PASSWORD], "example.com")
    arrived = message_from_bytes(envelope.content, policy=default)
    assert arrived["From"] == "ml@example.com" and arrived["Message-ID"].endswith("@example.com>")
    assert arrived["Subject"].startswith("Modèle Bcc: spy@example.com: ") and "Bcc" not in arrived
    sent, got = ([part.get_payload(decode=True) for part in each.walk()] for each in (email_of(message), arrived))
    assert sent == got
    assert PASSWORD not in done.stdout + done.stderr


@pytest.mark.parametrize(("security", "login"), [("tls", {"USER": "ml", "PASSWORD": PASSWORD}), ("none", {})])
def test_other_kinds_of_connection(serve, message, security, login):
    mailbox = serve(security, SECURITY=security, **login)
    assert send(message, ["a@example.com"]) == mailbox.received[0].rcpt_tos == ["a@example.com"]


@pytest.mark.parametrize(
    ("server", "error"),
    [
        ({"trusted": False}, "certificate could not be verified"),
        ({"offers": "tls", "SECURITY": "tls", "trusted": False}, "certificate could not be verified"),
        ({"name": "other.example.com"}, "certificate could not be verified"),
        ({"offers": "none"}, "does not offer STARTTLS"),
        ({"offers": "none", "SECURITY": "none"}, "in the clear"),
        ({"offers": "none", "SECURITY": "tls"}, "Nothing was sent"),
        ({"HOST": ""}, "No mail server is set"),
        ({"PORT": "smtp"}, "port number"),
        ({"SECURITY": "ssl3"}, "one of starttls"),
        ({"FROM": ""}, "no sender"),
    ],
)
def test_the_password_goes_nowhere_unsafe(serve, message, server, error):
    mailbox = serve(USER="ml", PASSWORD=PASSWORD, **server)
    with pytest.raises(InputError, match=error):
        send(message, ["a@example.com"])
    assert mailbox.logins == mailbox.received == []


def test_a_wrong_password_is_not_printed(serve, message):
    serve(USER="ml", PASSWORD="hunter2")
    done = command("send", message, "--to", "a@example.com")
    assert done.returncode == 2 and "refused the login" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_refused_recipients_are_named(serve, message):
    mailbox = serve(USER="ml", PASSWORD=PASSWORD)
    with pytest.raises(InputError, match=r"nobody@example.com \(550 No such user\).*was sent to a@example.com"):
        send(message, ["a@example.com", "nobody@example.com"])
    with pytest.raises(InputError, match=r"with the password …\). Nothing was sent"):
        send(message, ["nobody@example.com", "echo@example.com"])
    assert [envelope.rcpt_tos for envelope in mailbox.received] == [["a@example.com"]]


@pytest.mark.parametrize("address", ["", "name", "a@", "a@example.com\nBcc: spy@example.com", "a b@example.com"])
def test_bad_addresses(serve, message, address):
    mailbox = serve()
    with pytest.raises(InputError, match="is no address"):
        send(message, ["a@example.com", address])
    assert not mailbox.received


def test_only_a_whole_email_is_sent(serve, message, tmp_path):
    mailbox = serve()
    for content in (b"<html></html>", message.read_bytes()[:5000]):
        (tmp_path / "broken.eml").write_bytes(content)
        with pytest.raises(InputError, match="not a whole email"):
            send(tmp_path / "broken.eml", ["a@example.com"])
    with pytest.raises(InputError, match="cannot be opened"):
        send(tmp_path / "missing.eml", ["a@example.com"])
    assert not mailbox.received


class HangsUp(Mailbox):
    async def handle_DATA(self, server, session, envelope):
        await super().handle_DATA(server, session, envelope)
        if len(self.received) == 1:
            server.transport.abort()
        return "250 OK"


def test_a_lost_answer_is_not_called_a_failure_and_the_retry_is_the_same_message(serve, message):
    mailbox = serve(kind=HangsUp)
    with pytest.raises(InputError, match="may have been delivered") as raised:
        send(message, ["a@example.com"])
    send(message, ["a@example.com"])
    first, second = (message_from_bytes(envelope.content)["Message-ID"].strip() for envelope in mailbox.received)
    assert first == second and first in str(raised.value)


@pytest.mark.parametrize(
    ("command", "reply", "said"),
    [
        ("EHLO", "421 4.7.0 Try again later", "refused the greeting as example.com .421 4.7.0"),
        ("EHLO", "550 Bad name", "refused the greeting .*550 Bad name.*REPORTGEN_SMTP_HELO"),
        ("MAIL", "421 Busy", "421 Busy.*Try again later"),
        ("RCPT", "421 Busy", "421 Busy.*Try again later"),
        ("DATA", "554 Spam", "refused the message .554 Spam"),
    ],
)
def test_a_refusal_is_reported_as_what_it_is(serve, message, command, reply, said):
    async def refuse(self, server, session, envelope, first, second):
        return [reply] if command == "EHLO" else reply

    async def refuse_data(self, server, session, envelope):
        return reply

    serve(kind=type("Refusing", (Mailbox,), {f"handle_{command}": refuse_data if command == "DATA" else refuse}))
    with pytest.raises(InputError, match=f"Nothing was sent.*{said}") as raised:
        send(message, ["a@example.com"])
    assert "STARTTLS" not in str(raised.value) and "SECURITY" not in str(raised.value)


@pytest.mark.parametrize(
    ("variables", "greeting"),
    [
        ({"HELO": "ci.example.org"}, "ci.example.org"),
        ({"FROM": "ml@localhost"}, "reportgen.invalid"),
        ({"FROM": "ml@bücher.example"}, "xn--bcher-kva.example"),
    ],
)
def test_the_greeting_is_a_full_name_but_not_the_machines(serve, message, variables, greeting):
    mailbox = serve(**variables)
    send(message, ["a@example.com"])
    assert mailbox.greeting == greeting


def test_international_addresses_go_where_the_server_takes_them(serve, message):
    mailbox = serve()
    assert send(message, ["José <josé@example.com>"], "δοκιμή@example.com") == ["josé@example.com"]
    (envelope,) = mailbox.received
    assert (envelope.mail_from, envelope.rcpt_tos) == ("δοκιμή@example.com", ["josé@example.com"])
    assert "To: José <josé@example.com>".encode() in envelope.content
    serve(utf8=False)
    with pytest.raises(InputError, match=r"Nothing was sent.*does not offer SMTPUTF8, which josé"):
        send(message, ["josé@example.com"])
