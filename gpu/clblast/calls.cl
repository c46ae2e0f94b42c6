// The worker answers the launches in this folder by calling CLBlast, so there is no source.
