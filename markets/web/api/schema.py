from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework.serializers import Serializer


def one_or_many(serializer: type[Serializer]) -> PolymorphicProxySerializer:
    return PolymorphicProxySerializer(
        f"OneOrMany{serializer.__name__.removesuffix('Serializer')}s",
        serializers=[serializer(), serializer(many=True)],
        resource_type_field_name=None,
        many=False,
    )
