from django.contrib import admin
from django.urls import include, path, re_path
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from brierboard import health
from brierboard.forms.carrying_on import carry_on
from brierboard.openapi import KeptSchemaGenerator
from markets.web.api.errors import NoSuchPath

schema = SpectacularAPIView.as_view(
    generator_class=KeptSchemaGenerator,
    renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer],
)

urlpatterns = [
    path("", include("scoring.urls")),
    path("", include("markets.urls")),
    path("", include("brierboard.notifications.urls")),
    path("accounts/", include("accounts.urls")),
    path("accounts/", include("allauth.urls")),
    path("carry-on/<slug:key>/", carry_on, name="carry_on"),
    path("admin/", admin.site.urls),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", health.metrics),
    path("api/v1/", include("markets.api_urls")),
    path("api/v1/", include("scoring.api.urls")),
    path("api/v1/schema/", schema, name="schema"),
    path("api/v1/docs/", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    path("api/metaculus/", include("markets.metaculus.urls")),
    re_path("^api/", NoSuchPath.as_view()),
]
