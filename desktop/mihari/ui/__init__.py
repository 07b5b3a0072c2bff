"""The window. It follows the sessions' journals, and acts on them through `mihari.client`."""
