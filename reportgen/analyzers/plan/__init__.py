"""The steps of the plan, a module for each kind. They read the findings, and have no section on the page."""
