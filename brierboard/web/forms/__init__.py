"""Makes every form on the site, the admin's too, safe to send twice and unable to lose text."""
