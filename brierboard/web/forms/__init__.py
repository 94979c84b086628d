"""What holds for every form on the site, the admin's too: it is safe to send twice, and it loses no text."""
