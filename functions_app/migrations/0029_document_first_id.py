from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0028_passage_tokens")]
    operations = [
        migrations.AddField(
            "document", "first_id", models.BigIntegerField(null=True, blank=True, db_index=True)
        )
    ]
