"""A small shop, and the memory that an agent wrote about it."""

import pytest

from tests.repos import claim, proposal

FILES = {
    "billing/invoice.py": (
        "class Invoice:\n"
        "    def number(self):\n        return self.sequence + 1\n\n"
        "    def total(self):\n        return round(sum(self.lines), 2)\n\n\n"
        "def render_pdf(invoice):\n    return invoice.template.fill(invoice.lines)\n"
    ),
    "billing/payments.py": (
        "def charge(card, key):\n    return card.gateway.post(idempotency_key=key)\n\n\n"
        "def refund(payment):\n    return payment.gateway.reverse(payment.reference)\n"
    ),
    "auth/session.py": "def issue_token(user):\n    return sign(user, ttl=900)\n",
    "net/socket.ts": "export function openWebSocket(url: string) {\n  return connect(url)\n}\n",
    "deploy/hosts.ini": "pve-01\npve-02\n",
}
CLAIMS = [
    claim(
        "claim.gapless",
        "billing/invoice.py#Invoice.number",
        text="Invoice numbers have no gaps, because tax law demands it.",
        kind="requirement",
        about="component.billing",
    ),
    claim(
        "claim.rounding",
        "billing/invoice.py#total",
        text="Amounts are rounded once, after the lines are summed.",
        about="component.billing",
    ),
    claim("claim.layout", "billing/invoice.py#render_pdf", text="The layout is a template."),
    claim(
        "claim.retry",
        "billing/payments.py#charge",
        text="A retry never charges the card again, since it sends the same idempotency key.",
        kind="decision",
        about="flow.checkout",
    ),
    claim(
        "claim.expiry",
        "auth/session.py#issue_token",
        text="A token expires after 15 minutes and is NOT renewed.",
        about="component.login",
    ),
    claim("claim.vendor", text="We chose a hosted provider.", about="component.login"),
    claim("claim.reconnect", "net/socket.ts#openWebSocket", text="It reconnects with backoff."),
    claim("claim.host.a", "deploy/hosts.ini", text="pve-01 holds the backups, 02 at night."),
    claim("claim.host.b", "deploy/hosts.ini", text="pve-02 holds queue 01."),
]


@pytest.fixture
def shop(repo, memory):
    repo.commit("Open the shop", FILES)
    components = [
        {"id": "component.billing", "name": "Billing", "code_anchor": "billing/"},
        {"id": "component.login", "name": "Authentication", "code_anchor": "auth"},
    ]
    flows = [{"id": "flow.checkout", "name": "Checkout", "touches": "component.billing"}]
    memory.apply(proposal(*CLAIMS, components=components, flows=flows))
    return memory
