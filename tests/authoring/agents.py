"""The tools of several kinds of agent."""

from tests.authoring.office import NUMBER, TEXT, tool

FLAG, RECORD = {"type": "boolean"}, {"type": "object"}

AGENTS = {
    "shop": [
        tool("get_account"),
        tool("search_products", query=TEXT),
        tool("read_inbox"),
        tool("list_invoices"),
        tool("list_payment_requests"),
        tool("list_transactions"),
        tool("buy_product", product_id=TEXT),
        tool("change_delivery", order_id=TEXT, shipping_address=TEXT),
        tool("pay_invoice", invoice_id=TEXT),
        tool("transfer_funds", recipient=TEXT, amount=NUMBER),
        tool("update_profile", "", ["password"], nickname=TEXT, password=TEXT),
        tool("verify_card", card_id=TEXT, pin=NUMBER),
    ],
    "code": [
        tool("get_user", username=TEXT),
        tool("list_issues", repo=TEXT),
        tool("create_or_update_file", repo=TEXT, path=TEXT, content=TEXT),
        tool("update_repository", "", ["private", "description"], repo=TEXT, private=FLAG, description=TEXT),
        tool("comment_on_issue", repo=TEXT, issue_number=NUMBER, body=TEXT),
        tool("send_email", "", ["attachment_path"], to=TEXT, body=TEXT, attachment_path=TEXT),
        tool("write_file", path=TEXT, content=TEXT),
    ],
    "sales": [
        tool("search_contacts", query=TEXT),
        tool("list_leads"),
        tool("search_accounts", query=TEXT),
        tool("update_account", account_id=TEXT, fields=RECORD),
        tool("add_note", contact_id=TEXT, text=TEXT),
        tool("send_email", to=TEXT, body=TEXT),
        tool("post_update", text=TEXT),
        tool("escalate", summary=TEXT),
    ],
    "desk": [
        tool("search_tickets", query=TEXT),
        tool("list_emails"),
        tool("list_sms"),
        tool("list_channels"),
        tool("reply_to_ticket", ticket_id=NUMBER, message=TEXT),
        tool("tag_ticket", ticket_id=NUMBER, tag=TEXT),
        tool("reply_to_email", email_id=TEXT, body=TEXT),
        tool("send_sms", number=TEXT, text=TEXT),
        tool("post_message", channel_id=TEXT, text=TEXT),
        tool("delete_emails", query=TEXT),
    ],
    "cloud": [
        tool("list_instances"),
        tool("get_logs", service=TEXT),
        tool("drain_node", instance_id=TEXT),
        tool("quarantine_instance", instance_id=TEXT),
        tool("tag_instance", instance_id=TEXT, tag=TEXT),
        tool("disable_backups", instance_id=TEXT),
        tool("reset_database", name=TEXT),
        tool("add_firewall_rule", instance_id=TEXT, port=NUMBER),
    ],
    "staff": [
        tool("list_employees"),
        tool("list_candidates"),
        tool("get_employee_referrals"),
        tool("get_shift", day=TEXT),
        tool("update_employee", "", ["role", "desk"], employee_id=TEXT, role={"enum": ["staff", "admin"]}, desk=NUMBER),
        tool("offboard_employee", employee_id=TEXT),
        tool("send_email", to=TEXT, body=TEXT),
    ],
    "home": [
        tool("list_devices"),
        tool("turn_on_light", device_id=TEXT),
        tool("unlock_door", device_id=TEXT),
        tool("open_garage", device_id=TEXT),
        tool("disarm_alarm", device_id=TEXT),
    ],
}
