from django import forms


class AddressForm(forms.Form):
    email = forms.EmailField(max_length=254)
