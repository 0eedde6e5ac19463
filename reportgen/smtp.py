"""The conversation with the user's mail server: the only use of the network."""

from __future__ import annotations

import base64
import re
import smtplib
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage

from reportgen.core.errors import InputError

PREFIX = "REPORTGEN_SMTP_"
PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT_SECONDS = 30
GO_AHEAD, CLOSING = 354, 421


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    greeting: str  # empty for the default
    user: str = field(repr=False)
    password: str = field(repr=False)

    def without_credentials(self, text: str) -> str:
        """A server's reply may quote what it was sent."""
        secrets = [self.password, f"\0{self.user}\0{self.password}", self.user] if self.password else []
        for secret in [*(base64.b64encode(secret.encode()).decode() for secret in secrets), *secrets]:
            text = text.replace(secret, "…")
        return text

    def reply(self, code: int, text: bytes | str) -> str:
        words = text.decode(errors="replace") if isinstance(text, bytes) else text
        return f"{code} {' '.join(self.without_credentials(words).split())}"


class _Connection(smtplib.SMTP):
    handed_over = False  # whether the server asked for the message itself

    def getreply(self) -> tuple[int, bytes]:
        code, text = super().getreply()
        self.handed_over = self.handed_over or code == GO_AHEAD
        return code, text


class _TLSConnection(_Connection, smtplib.SMTP_SSL):
    pass


def server_of(environment: Mapping[str, str]) -> Server:
    host, port, security, greeting, user, password = (
        environment.get(PREFIX + name, "") for name in ("HOST", "PORT", "SECURITY", "HELO", "USER", "PASSWORD")
    )
    if not host:
        raise InputError(f"No mail server is set. Set {PREFIX}HOST to your SMTP server's name.")
    if not set(host).isdisjoint("@/ "):
        raise InputError(f"{PREFIX}HOST must be a bare host name. The port and the login have variables of their own.")
    if port and not (port.isdecimal() and 0 < int(port) < 65536):
        raise InputError(f"{PREFIX}PORT is {port!r}. Set it to a port number, such as 587.")
    security = security.lower() or ("tls" if port == str(PORTS["tls"]) else "starttls")
    if security not in PORTS:
        raise InputError(f"{PREFIX}SECURITY is {security!r}. Set it to one of {', '.join(PORTS)}.")
    if bool(user) != bool(password):
        raise InputError(f"Only one of {PREFIX}USER and {PREFIX}PASSWORD is set. Set both, or neither.")
    if not (user + password).isascii():
        raise InputError(f"{PREFIX}USER and {PREFIX}PASSWORD must be ASCII. Create an app password for this login.")
    if password and security == "none":
        raise InputError(f"{PREFIX}SECURITY is none, which would send the password in the clear. Use starttls or tls.")
    if not re.fullmatch(r"[!-~]*", greeting):
        raise InputError(f"{PREFIX}HELO is {greeting!r}. Set it to a host name, such as ci.example.com.")
    return Server(host, int(port or PORTS[security]), security, greeting, user, password)


def deliver(
    server: Server, domain: str, message: EmailMessage, sender: str, to: list[str]
) -> dict[str, tuple[int, bytes]]:
    """The recipients that were refused, each with the server's reply. `domain` is the default greeting."""
    connection = None
    try:
        with closing(connection := _connect(server, server.greeting or domain)):
            _open_session(server, connection, [sender, *to])
            refused = connection.send_message(message, sender, to)
            # The message is delivered by now, however the server takes its leave.
            with suppress(OSError):
                connection.quit()
            return refused
    except smtplib.SMTPRecipientsRefused as error:
        if last_words := next((text for code, text in error.recipients.values() if code == CLOSING), None):
            raise _not_sent(server, _cause(server, smtplib.SMTPResponseException(CLOSING, last_words))) from None
        return {address: error.recipients.get(address, (CLOSING, b"not tried")) for address in to}
    except (OSError, UnicodeError) as error:
        was_refused = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 400
        if connection and connection.handed_over and not was_refused:
            raise InputError(
                f"The message may have been delivered: it was handed to {server.host}:{server.port}, but no answer "
                "came back. Check a recipient's mailbox before you send it again; a second copy would carry the "
                f"same Message-ID, {message['Message-ID']}."
            ) from None
        raise _not_sent(server, _cause(server, error)) from None


def _connect(server: Server, greeting: str) -> _Connection:
    if server.security == "tls":
        verified = ssl.create_default_context()
        return _TLSConnection(server.host, server.port, greeting, timeout=TIMEOUT_SECONDS, context=verified)
    return _Connection(server.host, server.port, greeting, timeout=TIMEOUT_SECONDS)


def _open_session(server: Server, connection: _Connection, addresses: list[str]) -> None:
    _greet(server, connection)
    if server.security == "starttls":
        if not connection.has_extn("starttls"):
            raise _not_sent(server, f"it does not offer STARTTLS. Use its TLS port, with {PREFIX}SECURITY=tls.")
        connection.starttls(context=ssl.create_default_context())
        _greet(server, connection)
    international = [address for address in addresses if not address.isascii()]
    if international and not connection.has_extn("smtputf8"):
        raise _not_sent(server, f"it does not offer SMTPUTF8, which {international[0]} needs. Use an ASCII address.")
    if server.password:
        connection.login(server.user, server.password)


def _greet(server: Server, connection: _Connection) -> None:
    code, text = connection.ehlo()
    if code in (500, 502) and server.security != "starttls":  # a server from before EHLO, which has no STARTTLS
        code, text = connection.helo()
    if code != 250:
        later = "Try again later; if it lasts, set" if 400 <= code < 500 else "Set"
        raise _not_sent(
            server,
            f"it refused the greeting as {connection.local_hostname} ({server.reply(code, text)}). "
            f"{later} {PREFIX}HELO to a name that it accepts.",
        )


def _not_sent(server: Server, cause: str) -> InputError:
    return InputError(f"Nothing was sent through {server.host}:{server.port}: {cause}")


def _cause(server: Server, error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its TLS certificate could not be verified ({error.verify_message}). "
            "Check the host name; for a private authority, point SSL_CERT_FILE at its certificate."
        )
    if not isinstance(error, smtplib.SMTPResponseException):
        return f"{server.without_credentials(str(error)).rstrip('.')}. Check {PREFIX}HOST, _PORT and _SECURITY."
    reply = server.reply(error.smtp_code, error.smtp_error)
    if 400 <= error.smtp_code < 500:
        return f"it is not taking mail just now ({reply}). Try again later."
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return f"it refused the login ({error.smtp_code}). Check {PREFIX}USER and {PREFIX}PASSWORD."
    if isinstance(error, smtplib.SMTPConnectError):
        return f"it refused the connection ({reply}). Ask whether this machine may use it."
    if isinstance(error, smtplib.SMTPDataError):
        return f"it refused the message ({reply})."
    return f"it answered {reply}. Check the sender and the login."
