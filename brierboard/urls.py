from django.contrib import admin
from django.urls import include, path, re_path
from django.views.decorators.cache import cache_page, never_cache
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from brierboard.web import health
from brierboard.web.forms.unsent import carry_on
from markets.web.api.errors import NoSuchPath

schema_view = SpectacularAPIView.as_view(
    renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer]
)
# It takes a second to make and changes only with the program, so each process caches it, but browsers do not.
schema = never_cache(cache_page(3600, cache="pages")(schema_view))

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
