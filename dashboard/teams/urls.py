from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.teams import account_views as accounts
from dashboard.teams import team_views as teams

_one_team = [
    path("switch/", teams.switch, name="team-switch"),
    path("rename/", teams.rename, name="team-rename"),
    path("invitations/", teams.invite, name="team-invite"),
    path("invitations/<uuid:invitation_id>/withdraw/", teams.withdraw_invitation, name="invitation-withdraw"),
    path("members/<uuid:user_id>/role/", teams.change_role, name="member-role"),
    path("members/<uuid:user_id>/remove/", teams.remove_member, name="member-remove"),
    path("members/<uuid:user_id>/password-link/", teams.password_link, name="member-password-link"),
]

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="login"),
    path("sign-out/", LogoutView.as_view(next_page="login"), name="logout"),
    path("signed-in/", accounts.signed_in, name="signed-in"),
    path("removals/dismiss/", accounts.dismiss_removals, name="removals-dismiss"),
    path("setup/<slug:token>/", accounts.setup, name="setup"),
    path("join/<slug:token>/", accounts.invitation, name="invitation"),
    path("recover/<slug:token>/", accounts.recover, name="recovery"),
    path("password/", accounts.change_password, name="password"),
    path("team/", teams.team_page, name="team"),
    path("team/activity/", teams.activity, name="team-activity"),
    path("teams/new/", teams.new_team, name="team-new"),
    path("teams/<uuid:team_id>/", include(_one_team)),
]
