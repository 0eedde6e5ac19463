"""Sends a written email through the user's SMTP server: the only use of the network."""

from __future__ import annotations

import base64
import os
import smtplib
import ssl
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import getaddresses, make_msgid
from pathlib import Path

from reportgen.core.errors import InputError

PREFIX = "REPORTGEN_SMTP_"
PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT_SECONDS = 30
# By default the greeting names this machine, and servers copy it into the message's headers.
GREETING = "[127.0.0.1]"


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    user: str = field(repr=False)
    password: str = field(repr=False)

    def without_credentials(self, text: str) -> str:
        """A server's reply may quote what it was sent."""
        secrets = [self.password, f"\0{self.user}\0{self.password}", self.user] if self.password else []
        for secret in [*(base64.b64encode(secret.encode()).decode() for secret in secrets), *secrets]:
            text = text.replace(secret, "…")
        return text


def send(path: Path, to: Sequence[str], sender: str | None = None) -> list[str]:
    """Returns the addresses that it went to. Raises InputError unless the server accepted all of them."""
    server, recipients = _server(os.environ), _addresses(to, "--to")
    if not (sender := sender or os.environ.get(PREFIX + "FROM")):
        raise InputError(f"There is no sender. Pass --from ADDRESS or set {PREFIX}FROM.")
    author, *others = _addresses([sender], "--from")
    if others:
        raise InputError(f"--from is {sender!r}, but a message has one sender. Give one address.")
    message = _read(path)
    for header, value in {"From": author, "To": recipients, "Message-ID": make_msgid(domain=author.domain)}.items():
        del message[header]
        message[header] = value
    addresses = list(dict.fromkeys(recipient.addr_spec for recipient in recipients))
    if refused := _deliver(server, message, author.addr_spec, addresses):
        reasons = "; ".join(f"{address} ({_reply(server, *reply)})" for address, reply in refused.items())
        reached = ", ".join(address for address in addresses if address not in refused)
        outcome = f"The message was sent to {reached}" if reached else "Nothing was sent"
        raise InputError(f"The server refused {reasons}. {outcome}. Check the refused addresses.")
    return addresses


def _server(environment: Mapping[str, str]) -> Server:
    host, port, security, user, password = (
        environment.get(PREFIX + name, "") for name in ("HOST", "PORT", "SECURITY", "USER", "PASSWORD")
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
    return Server(host, int(port or PORTS[security]), security, user, password)


def _addresses(given: Sequence[str], option: str) -> list[Address]:
    addresses = []
    for text in given:
        try:
            if not text.isprintable() or not text.strip():
                raise ValueError(text)
            addresses += [Address(name, addr_spec=address) for name, address in getaddresses([text])]
        except (ValueError, IndexError, MessageError):
            raise InputError(f"{option} is {text!r}, which is no address. Give one like name@example.com.") from None
    return addresses


def _read(path: Path) -> EmailMessage:
    try:
        message = message_from_bytes(path.read_bytes(), EmailMessage, policy=SMTP)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    if "Subject" not in message or any(part.defects for part in message.walk()):
        raise InputError(f"{path} is not a whole email. Write one with `reportgen build RUN -o report.eml`.")
    return message


def _deliver(server: Server, message: EmailMessage, sender: str, to: list[str]) -> dict[str, tuple[int, bytes]]:
    """The recipients that were refused, each with the server's reply."""
    try:
        with closing(_connect(server)) as smtp:
            if server.security == "starttls":
                _start_tls(smtp)
            if server.password:
                smtp.login(server.user, server.password)
            refused = smtp.send_message(message, sender, to)
            # The message is delivered by now, however the server takes its leave.
            with suppress(OSError):
                smtp.quit()
            return refused
    except smtplib.SMTPRecipientsRefused as error:
        return {address: error.recipients.get(address, (421, b"not tried")) for address in to}
    except (OSError, UnicodeError) as error:
        raise InputError(f"Nothing was sent through {server.host}:{server.port}: {_cause(server, error)}") from None


def _connect(server: Server) -> smtplib.SMTP:
    if server.security == "tls":
        verified = ssl.create_default_context()
        return smtplib.SMTP_SSL(server.host, server.port, GREETING, timeout=TIMEOUT_SECONDS, context=verified)
    return smtplib.SMTP(server.host, server.port, GREETING, timeout=TIMEOUT_SECONDS)


def _start_tls(smtp: smtplib.SMTP) -> None:
    smtp.ehlo()
    if not smtp.has_extn("starttls"):
        raise InputError(
            "Nothing was sent: the server does not offer STARTTLS. Use its TLS port or, for a trusted relay "
            f"that needs no login, set {PREFIX}SECURITY=none."
        )
    smtp.starttls(context=ssl.create_default_context())


def _cause(server: Server, error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its TLS certificate could not be verified ({error.verify_message}). "
            "Check the host name; for a private authority, point SSL_CERT_FILE at its certificate."
        )
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return f"it refused the login ({error.smtp_code}). Check {PREFIX}USER and {PREFIX}PASSWORD."
    if isinstance(error, smtplib.SMTPResponseException):
        return f"it answered {_reply(server, error.smtp_code, error.smtp_error)}. Check the sender and the login."
    return f"{server.without_credentials(str(error)).rstrip('.')}. Check {PREFIX}HOST, _PORT and _SECURITY."


def _reply(server: Server, code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"{code} {' '.join(server.without_credentials(words).split())}"
